"""The administrator's pages about learning platforms."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from competition import access
from competition.http.pages import post_data, redirect_with_message, showing_refusals
from competition.infra import links
from competition.lti.actions import platforms
from competition.lti.actions.protocol import registration
from competition.lti.pages.forms import PlatformForm
from competition.models.lti import Platform


def _saved(form: PlatformForm, platform: Platform) -> bool:
    if form.is_valid():
        with showing_refusals(form):
            for field, value in form.cleaned_data.items():
                setattr(platform, field, value)
            platforms.save(platform)
            return True
    return False


@never_cache
def all_platforms(request: HttpRequest) -> HttpResponse:
    access.administrator(request.user)
    form = PlatformForm(**post_data(request))
    if _saved(form, Platform()):
        return redirect_with_message(request, "The platform is registered.", "platforms")
    link = platforms.open_links(now=timezone.now()).last()
    context = {
        "form": form,
        "platforms": Platform.objects.order_by("issuer", "pk"),
        "own": registration.addresses(links.base_url(request)),
        "link": link and f"{links.absolute(request, 'lti_register')}?key={link.token}",
    }
    return render(request, "lti/platforms.html", context)


def one_platform(request: HttpRequest, platform_id: int) -> HttpResponse:
    platform = platforms.find(request.user, platform_id)
    if "remove" in request.POST:
        platforms.remove(request.user, platform_id)
        return redirect_with_message(request, "The platform is removed.", "platforms")
    stored = {field: getattr(platform, field) for field in PlatformForm.base_fields}
    form = PlatformForm(initial=stored, **post_data(request))
    if _saved(form, platform):
        return redirect_with_message(request, "The platform is saved.", "platforms")
    return render(request, "lti/platform.html", {"form": form, "issuer": stored["issuer"]})


@require_POST
def new_link(request: HttpRequest) -> HttpResponse:
    platforms.new_link(request.user)
    return redirect_with_message(request, "", "platforms")


@require_POST
def rotate_key(request: HttpRequest) -> HttpResponse:
    platforms.rotate_key(request.user, now=timezone.now())
    return redirect_with_message(
        request, "The key is replaced. Platforms fetch the new one.", "platforms"
    )


urlpatterns = [
    path("admin/platforms/", all_platforms, name="platforms"),
    path("admin/platforms/<int:platform_id>/", one_platform, name="platform"),
    path("admin/platforms/link/", new_link, name="registration_link"),
    path("admin/platforms/key/", rotate_key, name="rotate_key"),
]
