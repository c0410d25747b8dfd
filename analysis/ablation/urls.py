from django.urls import path

from analysis.ablation import views

urlpatterns = [
    path("projects/<str:slug>/inside/ablation/", views.text_page, name="ablation"),
    path("projects/<str:slug>/inside/markers/", views.corpus_page, name="markers"),
]
