import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

from tests.faults.lab import Lab


def test_a_server_killed_during_saves_keeps_every_acknowledged_answer_and_leaves_no_worker(tmp_path):
    with Lab(tmp_path) as lab:
        lab.server.start(stderr=subprocess.PIPE)
        killed, answers = lab.server.process, lab.answers(80)

        def save(answer):
            with suppress(OSError, HTTPException):
                lab.save(answer)
            if len(lab.acknowledged) >= 30:
                killed.kill()

        with ThreadPoolExecutor(8) as people:
            list(people.map(save, answers))
        killed.communicate(timeout=60)  # workers inherit the pipe, so it closes only when all have ended
        acknowledged = set(lab.acknowledged)
        assert 30 <= len(acknowledged) < len(answers)

        lab.server.options = ("--no-workers",)
        lab.start()
        stored = lab.stored_keys()
        assert acknowledged <= stored
        with ThreadPoolExecutor(8) as people:
            statuses = [status for status, _ in people.map(lab.save, answers)]
        assert statuses == [200 if answer["key"] in stored else 201 for answer in answers]
        assert Counter(lab.sql("select key from annotator_answer")) == Counter(answer["key"] for answer in answers)
        assert lab.call("")["progress"]["mine"] == len(answers)
        assert lab.sql("pragma integrity_check") == ["ok"]
