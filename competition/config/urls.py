from django.urls import include, path

urlpatterns = [
    path("", include("competition.web.urls")),
    path("", include("competition.api.urls")),
]

handler400 = "competition.web.errors.bad_request"
handler403 = "competition.web.errors.forbidden"
handler404 = "competition.web.errors.not_found"
handler500 = "competition.web.intake.server_error"
