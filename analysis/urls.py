from django.urls import path

from analysis.views import dashboard, models

urlpatterns = [
    path("projects/<str:slug>/dashboard/", dashboard.dashboard, name="dashboard"),
    path("projects/<str:slug>/models/", models.models, name="models"),
]
