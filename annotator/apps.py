from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class AnnotatorConfig(AppConfig):
    name = "annotator"

    def ready(self) -> None:
        autodiscover_modules("tasks")
