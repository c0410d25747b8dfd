from django.utils.translation import gettext_lazy as _

from annotator.jobs.tasks import Task

MEASURE_AGREEMENT = Task("measure-agreement", _("Agreement"), "files", "analysis.agreement.measuring.measure")
