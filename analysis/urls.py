from django.urls import include, path

from analysis import api
from analysis.views import dashboard, models

pages = [
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("dashboard/texts/", dashboard.counted_texts, name="counted-texts"),
    path("models/", models.models, name="models"),
    path("models/<int:pk>/", models.version, name="version"),
    path("models/<int:pk>/texts/", dashboard.scored_texts, name="scored-texts"),
]
routes = [
    path("scores/", api.scores, name="api-scores"),
    path("versions/", api.versions, name="api-versions"),
    path("versions/<int:pk>/", api.version, name="api-version"),
]
urlpatterns = [path("projects/<str:slug>/", include(pages)), path("api/projects/<str:slug>/", include(routes))]
