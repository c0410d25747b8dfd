from django.urls import path

from annotator.guidelines import api, views

urlpatterns = [
    path("projects/<str:slug>/guidelines/", views.guidelines, name="guidelines"),
    path("api/projects/<str:slug>/guidelines/", api.guidelines),
    path("api/projects/<str:slug>/guidelines/preview/", api.preview, name="api-guidelines-preview"),
    path("api/projects/<str:slug>/guidelines/examples/", api.examples, name="api-guidelines-examples"),
]
