from django.urls import path

from analysis.articles import api, views

urlpatterns = [
    path("projects/<str:slug>/documents/<int:pk>/article/", views.article, name="article"),
    path("parse/", views.parse, name="parse"),
    path("api/projects/<str:slug>/units/<int:pk>/network/", api.unit_network),
    path("api/projects/<str:slug>/documents/<int:pk>/article/", api.article),
    path("api/network/", api.text_network, name="api-network"),
    path("api/parse/", api.parse),
]
