from django.urls import include, path

from klauza import reference

handler400 = "annotator.middleware.bad_request"
handler404 = "annotator.middleware.not_found"

urlpatterns = [
    path("api/schema/", reference.schema, name="api-schema"),
    path("api/docs/", reference.page, name="api-docs"),
    path("", include("annotator.urls")),
    path("", include("annotator.people.urls")),
    path("", include("annotator.browsing.urls")),
    path("", include("annotator.guidelines.urls")),
    path("", include("annotator.labels.urls")),
    path("", include("annotator.trash.urls")),
    path("", include("annotator.archive.urls")),
    path("", include("analysis.urls")),
    path("", include("analysis.workbench.urls")),
    path("", include("analysis.articles.urls")),
    path("", include("analysis.ablation.urls")),
    path("", include("analysis.inside.urls")),
    path("", include("analysis.layers.urls")),
    path("", include("analysis.learning.urls")),
    path("", include("analysis.style.urls")),
    path("", include("analysis.agreement.urls")),
    path("", include("analysis.report.urls")),
]
