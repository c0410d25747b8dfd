from django.contrib.auth.views import LogoutView
from django.urls import include, path

from annotator.people import account_api, account_pages, member_api, member_pages

project_api = [
    path("members/", member_api.members),
    path("members/<int:pk>/", member_api.remove_member),
    path("members/<int:pk>/reset/", member_api.reset_password),
    path("leave/", member_api.leave),
    path("invitations/", member_api.invitations),
    path("invitations/<int:pk>/", member_api.revoke_invitation),
    path("assignment/", member_api.assignment),
    path("assignment/documents/", member_api.documents),
]

urlpatterns = [
    path("first-account/", account_pages.first_account, name="first-account"),
    path("sign-in/", account_pages.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", account_pages.account, name="account"),
    path("language/", account_pages.set_language, name="set_language"),
    path("join/<str:secret>/", account_pages.join, name="join"),
    path("reset/<str:secret>/", account_pages.reset, name="reset"),
    path("projects/<str:slug>/members/", member_pages.members, name="members"),
    path("projects/<str:slug>/assignment/", member_pages.assignment, name="assignment"),
    path("api/account/", account_api.account),
    path("api/account/password/", account_api.password),
    path("api/account/tokens/", account_api.tokens),
    path("api/account/tokens/<int:pk>/", account_api.token),
    path("api/join/<str:secret>/", account_api.join),
    path("api/reset/<str:secret>/", account_api.reset),
    path("api/projects/<str:slug>/", include(project_api)),
]
