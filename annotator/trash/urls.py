from django.urls import include, path

from annotator.trash import api, views

project_api = [
    path("", api.trash),
    path("documents/<int:pk>/", api.delete_document),
    path("documents/<int:pk>/restore/", api.restore_document),
    path("empty/", api.empty),
    path("project/", api.delete_project),
]

urlpatterns = [
    path("projects/<str:slug>/trash/", views.trash, name="trash"),
    path("projects/<str:slug>/trash/documents/<int:pk>/", views.document, name="trash-document"),
    path("trash/<str:name>/", views.deleted_project, name="deleted-project"),
    path("api/projects/<str:slug>/trash/", include(project_api)),
    path("api/trash/", api.deleted_projects),
    path("api/trash/<str:name>/restore/", api.restore_project),
    path("api/trash/<str:name>/erase/", api.erase_project),
]
