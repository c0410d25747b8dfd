from django.urls import include, path

from analysis.agreement import adjudication, history, views

pages = [
    path("agreement/", views.page, name="agreement"),
    path("agreement/texts/", views.texts, name="agreement-texts"),
    path("adjudication/", adjudication.page, name="adjudication"),
    path("units/<int:pk>/history/", history.page, name="history"),
]
routes = [
    path("agreement/", views.route, name="api-agreement"),
    path("agreement/units/", views.texts_route, name="api-agreement-units"),
    path("adjudication/", adjudication.route, name="api-adjudication"),
    path("adjudication/look/", adjudication.look, name="api-adjudication-look"),
    path("adjudication/<int:pk>/", adjudication.decide, name="api-adjudicate"),
    path("units/<int:pk>/history/", history.route, name="api-history"),
]
urlpatterns = [path("projects/<str:slug>/", include(pages)), path("api/projects/<str:slug>/", include(routes))]
