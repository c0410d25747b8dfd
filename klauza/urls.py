from django.urls import include, path

urlpatterns = [
    path("", include("annotator.urls")),
    path("", include("analysis.urls")),
    path("", include("analysis.workbench.urls")),
    path("", include("analysis.articles.urls")),
    path("", include("analysis.ablation.urls")),
    path("", include("analysis.inside.urls")),
    path("", include("analysis.layers.urls")),
    path("", include("analysis.learning.urls")),
]
