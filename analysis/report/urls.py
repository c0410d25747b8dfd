from django.urls import path

from analysis.report import views

urlpatterns = [
    path("projects/<str:slug>/models/<int:pk>/report/", views.page, name="report"),
    path("api/projects/<str:slug>/versions/<int:pk>/report/", views.route, name="api-report"),
]
