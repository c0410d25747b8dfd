from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from annotator.jobs.running import ATTEMPTS, perform, recover
from annotator.jobs.tasks import TASKS, Task, cancel
from annotator.models import Job, Project
from annotator.tasks import RETRAIN_SLOW
from annotator.versions import pause
from mlcore.problem import Problem

STEPS = []


def step(run):
    return STEPS.pop(0)(run)


@pytest.fixture
def task(project):
    STEPS.clear()
    yield Task("probe", "Probe", "short", f"{__name__}.step")
    del TASKS["probe"]


def fail(error):
    def raising(run):
        raise error

    return raising


def die_unnoticed():
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=5))
    recover("short")


def test_a_job_sent_twice_runs_once(project, task):
    STEPS.extend([lambda run: 1, lambda run: 2])
    job = task.enqueue(project)
    perform(job.pk)
    perform(job.pk)
    assert list(Job.objects.values_list("state", "result")) == [("done", 1)]


def test_a_job_that_always_fails_is_given_up_and_shown(project, task, work, manager):
    STEPS.extend([fail(ZeroDivisionError("boom"))] * 9)
    task.enqueue(project)
    work()
    assert list(Job.objects.values_list("state", "attempt")) == [("failed", ATTEMPTS)]
    assert "boom" in manager.get("/projects/actions/jobs/").text


def test_a_users_mistake_is_not_retried_and_is_shown_in_their_language(project, task, work, manager):
    STEPS.append(fail(Problem("“{name}” takes a line of text.", name="x")))
    job = task.enqueue(project)
    work()
    reply = manager.get(f"/api/projects/actions/jobs/{job.pk}/", headers={"Accept-Language": "ru"})
    assert reply.json()["error"] == "«x» — строка текста."


def test_a_worker_taken_for_dead_cannot_publish(project, task, work):
    def publish(name):
        def attempt(run):
            if name == "late":
                die_unnoticed()
            with run.publishing() as result:
                Project.objects.update(name=name)
                result["by"] = name

        return attempt

    STEPS.extend([publish("late"), publish("second")])
    perform(task.enqueue(project).pk)
    assert (Job.objects.get().state, Project.objects.get().name) == ("queued", "actions")
    work()
    assert (Job.objects.get().result, Project.objects.get().name) == ({"by": "second"}, "second")


def test_a_cancelled_job_stops_at_its_next_check(project, task, work):
    STEPS.append(lambda run: (cancel(run.job), run.check(), pytest.fail("went on")))
    task.enqueue(project)
    work()
    assert Job.objects.get().state == "cancelled"


def test_a_request_during_a_run_makes_one_more_which_waits_for_it(project, task, work):
    def meanwhile(run):
        task.enqueue_once(project)
        task.enqueue_once(project)
        perform(Job.objects.get(state="queued").pk)
        return len(STEPS)

    STEPS.extend([meanwhile, lambda run: "after"])
    task.enqueue_once(project)
    work()
    assert list(Job.objects.order_by("pk").values_list("result", flat=True)) == [1, "after"]


def test_the_jobs_page_says_when_no_worker_runs(annotator):
    assert "A worker is not running" in annotator.get("/projects/actions/jobs/").text


def test_a_waiting_job_inherits_the_attempts_of_a_failed_one_with_its_key(project, task, work):
    def ask_again_and_fail(run):
        if len(STEPS) > 9 - ATTEMPTS:
            task.enqueue_once(project)
        raise ZeroDivisionError

    STEPS.extend([ask_again_and_fail] * 9)
    task.enqueue_once(project)
    work()
    assert len(STEPS) == 9 - ATTEMPTS


def test_a_job_that_another_worker_makes_wait_is_sent_again_only_when_that_one_ends(project, task):
    def meanwhile(run):
        task.enqueue_once(project)
        waiting = Job.objects.filter(state="queued")
        waiting.update(sent=timezone.now())
        perform(waiting.get().pk)
        return waiting.get().sent is not None

    STEPS.append(meanwhile)
    task.enqueue_once(project)
    perform(Job.objects.get().pk)
    assert (Job.objects.get(state="done").result, Job.objects.get(state="queued").sent) == (True, None)


def test_a_dead_worker_does_not_pause_the_slower_models_when_a_job_waits_to_take_over(project):
    RETRAIN_SLOW.enqueue_once(project)
    Job.objects.update(state="running", attempt=1, heartbeat=timezone.now() - timedelta(minutes=5))
    RETRAIN_SLOW.enqueue_once(project)
    recover(RETRAIN_SLOW.lane)
    assert (sorted(Job.objects.values_list("state", flat=True)), pause(project)) == (["failed", "queued"], None)


def test_a_cancelled_job_whose_worker_dies_stays_cancelled(project, task):
    job = task.enqueue(project)
    Job.objects.update(state="running", attempt=1)
    cancel(job)
    die_unnoticed()
    assert Job.objects.get().state == "cancelled"


def test_a_reason_that_quotes_unsound_text_is_still_stored(project, task, work):
    STEPS.append(fail(Problem("“{name}” takes a line of text.", name="a\0\ud800")))
    task.enqueue(project)
    work()
    assert Job.objects.get().error["values"] == {"name": "a??"}


def test_a_report_of_progress_that_cannot_be_written_does_not_stop_the_job(transactional_db, task, work, monkeypatch):
    def away(*args):
        raise OperationalError("the connection is lost")

    def report(run):
        with connection.execute_wrapper(away):
            run.progress(0.5)
        return "went on"

    monkeypatch.setattr("annotator.jobs.running.PROGRESS_SECONDS", -1)
    STEPS.append(report)
    task.enqueue(None)
    work()
    assert list(Job.objects.values_list("result", "attempt")) == [("went on", 1)]
