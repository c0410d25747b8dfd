from django.urls import path

from analysis.style import corpus_views, text_views

urlpatterns = [
    path("style/", text_views.page, name="style"),
    path("projects/<str:slug>/style/", corpus_views.page, name="corpus-style"),
    path("projects/<str:slug>/style/<int:pk>/", text_views.document_page, name="document-style"),
    path("api/style/", text_views.route),
    path("api/projects/<str:slug>/style/", corpus_views.route),
    path("api/projects/<str:slug>/style/measure/", corpus_views.measure, name="api-measure-style"),
    path("api/projects/<str:slug>/style/export/", corpus_views.export, name="api-export-style"),
    path("api/projects/<str:slug>/style/<int:pk>/", text_views.document_route),
]
