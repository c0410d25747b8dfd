from django.urls import path

from annotator.archive import api, views

urlpatterns = [
    path("projects/<str:slug>/archive/", views.archive, name="archive"),
    path("unarchive/", views.unarchive, name="unarchive"),
    path("api/projects/<str:slug>/archive/", api.archive),
    path("api/projects/<str:slug>/archive/file/", api.download, name="api-archive-file"),
    path("api/unarchive/", api.unarchive),
    path("api/unarchive/<int:pk>/", api.restoration, name="api-unarchive-job"),
]
