from klauza.cli import main

main()
