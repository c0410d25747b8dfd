from django.urls import include, path

from annotator.api import jobs as jobs_api
from annotator.api import labelling as labelling_api
from annotator.api import projects as projects_api
from annotator.api import proposals as proposals_api
from annotator.api import reference_lists
from annotator.views import jobs, labelling, projects, settings

project_pages = [
    path("", projects.documents, name="project"),
    path("label/", labelling.label, name="label"),
    path("documents/<int:pk>/", labelling.read, name="read"),
    path("jobs/", jobs.jobs, name="jobs"),
    path("settings/", settings.settings, name="settings"),
    path("proposals/", settings.proposals, name="proposals"),
]

project_api = [
    path("", projects_api.project, name="api-project"),
    path("queue/", labelling_api.next_units),
    path("answers/", labelling_api.answers),
    path("leases/", labelling_api.leases),
    path("suggestions/", labelling_api.suggestions),
    path("proposals/", proposals_api.proposals),
    path("proposals/<int:pk>/accept/", proposals_api.accept),
    path("proposals/<int:pk>/reject/", proposals_api.reject),
    path("documents/", projects_api.documents),
    path("documents/<int:pk>/", labelling_api.document),
    path("units/<int:pk>/split/", labelling_api.split),
    path("units/<int:pk>/merge/", labelling_api.merge),
    path("reference-lists/", reference_lists.route),
    path("train/", jobs_api.train, name="api-train"),
    path("driver/", jobs_api.driver, name="api-driver"),
    path("versions/<int:pk>/use/", jobs_api.use_version, name="api-use-version"),
    path("versions/<int:pk>/prune/", jobs_api.prune_version, name="api-prune-version"),
    path("jobs/", jobs_api.jobs),
    path("jobs/<int:pk>/", jobs_api.job, name="api-job"),
    path("jobs/<int:pk>/cancel/", jobs_api.cancel, name="api-cancel"),
]

urlpatterns = [
    path("api/projects/<str:slug>/", include(project_api)),
    path("api/projects/", projects_api.projects),
    path("", projects.projects, name="projects"),
    path("new/", projects.new, name="new-project"),
    path("projects/<str:slug>/", include(project_pages)),
    path("", include("annotator.views.files")),
    path("healthz", jobs.health),
]
