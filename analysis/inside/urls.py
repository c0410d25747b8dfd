from django.urls import path

from analysis.inside import views

urlpatterns = [path("api/projects/<str:slug>/inside/", views.analyse, name="api-inside")]
