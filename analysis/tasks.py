"""What the analysis pages ask of workers."""

from django.utils.translation import gettext_lazy as _

from annotator.jobs.tasks import Task

TRY_TEMPLATE = Task("try-template", _("Template workbench"), "interactive", "analysis.workbench.trials.try_template")
MEASURE_SET = Task("measure-set", _("Template workbench"), "interactive", "analysis.workbench.trials.measure_set")
DRAFT = Task("draft", _("Template workbench"), "interactive", "analysis.workbench.trials.draft_from")
READ_ARTICLE = Task("read-article", _("Article view"), "interactive", "analysis.articles.reading.of_document")
READ_TEXT = Task("read-text", _("Article view"), "interactive", "analysis.articles.reading.of_text")
UNIT_NETWORK = Task("unit-network", _("Network of syntaxemes"), "interactive", "analysis.articles.networks.of_unit")
TEXT_NETWORK = Task("text-network", _("Network of syntaxemes"), "interactive", "analysis.articles.networks.of_text")
COMPARE = Task("compare", _("Comparison of models"), "long", "analysis.comparison.rescoring.compare")
PREDICT_TEXT = Task(
    "predict-text", _("Predictions for new texts"), "interactive", "analysis.trying.predicting.of_texts"
)
PREDICT_FILE = Task("predict-file", _("Predictions for new texts"), "long", "analysis.trying.predicting.of_file")
LOOK_INSIDE = Task("look-inside", _("Inside the model"), "long", "analysis.inside.job.analyse")
SIMULATE = Task("simulate", _("Simulation"), "long", "analysis.learning.jobs.simulate")
MEASURE_GAINS = Task("measure-gains", _("Gains from more answers"), "long", "analysis.learning.jobs.measure_gains")
MEASURE_OVERVIEW = Task("measure-overview", _("Shares of labels"), "files", "analysis.learning.overview.measure")
FIND_SUSPECTS = Task("find-suspects", _("Review of answers"), "long", "analysis.learning.jobs.find_suspects")
ABLATE = Task("ablate", _("Ablation of words"), "interactive", "analysis.ablation.text.ablate")
STYLE_OF_TEXT = Task("style-of-text", _("Style of a text"), "interactive", "analysis.style.jobs.of_text")
MEASURE_STYLE = Task("measure-style", _("Vowel statistics"), "long", "analysis.style.jobs.measure")
MEASURE_AGREEMENT = Task("measure-agreement", _("Agreement"), "files", "analysis.agreement.measuring.measure")
