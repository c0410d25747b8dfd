from django.urls import include, path

from analysis import api
from analysis.comparison import views as comparison
from analysis.trying import views as trying
from analysis.views import dashboard, models

pages = [
    path("dashboard/", dashboard.dashboard, name="dashboard"),
    path("dashboard/texts/", dashboard.counted_texts, name="counted-texts"),
    path("models/", models.models, name="models"),
    path("models/<int:pk>/", models.version, name="version"),
    path("models/<int:pk>/texts/", dashboard.scored_texts, name="scored-texts"),
    path("models/comparison/", comparison.page, name="comparison"),
    path("models/comparison/texts/", comparison.texts, name="compared-texts"),
    path("models/try/", trying.page, name="trying"),
    path("models/try/<int:pk>/", trying.page, name="predictions"),
]
routes = [
    path("counts/", api.counts),
    path("models/", api.models),
    path("versions/<int:pk>/units/", api.scored_units),
    path("scores/", api.scores, name="api-scores"),
    path("versions/", api.versions, name="api-versions"),
    path("versions/<int:pk>/", api.version, name="api-version"),
    path("versions/prune/", api.prune_old, name="api-prune-old"),
    path("encoder/", api.encoder, name="api-encoder"),
    path("comparison/", comparison.route, name="api-comparison"),
    path("predict/", trying.predict, name="api-predict"),
    path("predict/<int:pk>/<str:form>/", trying.download, name="api-predictions"),
]
urlpatterns = [path("projects/<str:slug>/", include(pages)), path("api/projects/<str:slug>/", include(routes))]
