"""All of a server's data in one file, which either kind of database can write and read."""
