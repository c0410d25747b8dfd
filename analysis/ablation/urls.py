from django.urls import path

from analysis.ablation import corpus_views, text_views

urlpatterns = [
    path("projects/<str:slug>/inside/ablation/", text_views.page, name="ablation"),
    path("projects/<str:slug>/inside/markers/", corpus_views.page, name="markers"),
    path("projects/<str:slug>/inside/markers/<int:pk>/examples/", corpus_views.examples, name="marker-examples"),
    path("projects/<str:slug>/inside/markers/<int:pk>/texts/", corpus_views.texts, name="marker-texts"),
    path("api/projects/<str:slug>/inside/markers/<int:pk>/", corpus_views.route),
    path("api/projects/<str:slug>/ablation/", text_views.route, name="api-ablation"),
]
