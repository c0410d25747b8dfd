from django.urls import include, path

from analysis.learning import review_views, simulation_views, strategy, views

pages = [
    path("dashboard/gains/", views.gains_card, name="gains"),
    path("dashboard/sample/", views.sampled_texts, name="sampled-texts"),
    path("dashboard/review/", review_views.page, name="review"),
    path("dashboard/simulation/", simulation_views.page, name="simulation"),
    path("dashboard/simulation/<int:pk>/", simulation_views.page, name="simulated"),
    path("dashboard/simulation/<int:pk>/texts/", simulation_views.texts, name="simulated-texts"),
    path("settings/queue/", strategy.page, name="strategy"),
]
routes = [
    path("learning/", views.route, name="api-learning"),
    path("review/", review_views.route, name="api-review"),
    path("review/<int:pk>/", review_views.decide, name="api-review-unit"),
    path("simulations/", simulation_views.route, name="api-simulations"),
    path("settings/queue/", strategy.route, name="api-strategy"),
]
urlpatterns = [path("projects/<str:slug>/", include(pages)), path("api/projects/<str:slug>/", include(routes))]
