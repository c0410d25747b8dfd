from django.urls import path

from analysis.layers import views

urlpatterns = [
    path("projects/<str:slug>/inside/layers/", views.page, name="layers"),
    path("projects/<str:slug>/inside/layers/<int:pk>/texts/", views.texts, name="layer-texts"),
    path("projects/<str:slug>/inside/layers/<int:pk>/csv/", views.table, name="layer-table"),
    path("api/projects/<str:slug>/inside/layers/<int:pk>/", views.points, name="api-layers"),
    path("api/projects/<str:slug>/inside/layers/<int:pk>/curves/", views.curves),
    path("api/projects/<str:slug>/queue/send/", views.send, name="api-send"),
]
