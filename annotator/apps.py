from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class AnnotatorConfig(AppConfig):
    name = "annotator"

    def ready(self) -> None:
        import_module("annotator.models.search")
        autodiscover_modules("tasks")
