"""The jobs of the labelling loop."""

from django.utils.translation import gettext_lazy as _

from annotator.jobs.tasks import Task

IMPORT = Task("import", _("Import"), "files", "annotator.importing.import_files")
ANALYSE = Task("analyse", _("Analysis of texts"), "files", "annotator.parses.analyse_some")
RETRAIN = Task("retrain", _("Retraining on new answers"), "short", "annotator.training.retrain")
RETRAIN_SLOW = Task("retrain-slow", _("Retraining of slower models"), "long", "annotator.training.retrain_slow")
TRAIN = Task("train", _("Training"), "long", "annotator.training.train")
SUGGEST = Task("suggest", _("Suggestions"), "interactive", "annotator.ranking.suggest")
PREDICT_ALL = Task("predict-all", _("Predictions for export"), "long", "annotator.exporting.predictions.predict_all")
INDEX = Task("index", _("Indexing for search"), "files", "annotator.browsing.indexing.index_some")
REPLAN = Task("replan", _("Applying the overlap"), "files", "annotator.overlap.apply_later")
ERASE = Task("erase", _("Erasing"), "files", "annotator.trash.erasing.erase_abandoned")
ARCHIVE = Task("archive", _("Archiving"), "files", "annotator.archive.jobs.archive")
UNARCHIVE = Task("unarchive", _("Restoring from an archive"), "files", "annotator.archive.jobs.unarchive")
