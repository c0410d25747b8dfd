"""The Celery app. Without REDIS_URL each worker has its own broker, in memory, fed from the job rows."""

from celery import Celery
from django.conf import settings

app = Celery("klauza", broker=settings.BROKER_URL, fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
