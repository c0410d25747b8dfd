from django.urls import include, path

from analysis.workbench import api, views

routes = [
    path("", api.templates, name="api-templates"),
    path("delete/", api.delete),
    path("reset/", api.reset),
    path("file/", api.file, name="api-template-file"),
    path("scores/", api.scores),
    path("try/", api.try_out),
    path("draft/", api.draft),
]
urlpatterns = [
    path("projects/<str:slug>/templates/", views.workbench, name="workbench"),
    path("api/projects/<str:slug>/templates/", include(routes)),
]
