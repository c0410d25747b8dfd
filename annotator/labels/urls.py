from django.urls import include, path

from annotator.labels import api, views

project_api = [
    path("name/", api.rename),
    path("labels/", api.labels),
    path("labels/rechecks/", api.waiting_rechecks),
    path("labels/<int:pk>/", api.change),
    path("labels/<int:pk>/retire/", api.retire),
    path("labels/<int:pk>/restore/", api.bring_back),
    path("labels/<int:pk>/recheck/", api.recheck),
]

urlpatterns = [
    path("projects/<str:slug>/labels/", views.act, name="labels"),
    path("api/projects/<str:slug>/", include(project_api)),
]
