from django.urls import path

from annotator.browsing import api, views

urlpatterns = [
    path("projects/<str:slug>/search/", views.search, name="search"),
    path("api/projects/<str:slug>/search/", api.search, name="api-search"),
    path("api/projects/<str:slug>/search/csv/", api.download, name="api-search-csv"),
]
