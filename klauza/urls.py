from django.urls import include, path

urlpatterns = [
    path("", include("annotator.urls")),
    path("", include("analysis.urls")),
]
