"""The addresses that a platform opens. Only pages rendered by `framed` may show in its frame.

A browser may withhold cookies in that frame. So a login there only offers to open a new tab, and
starts again in it. Picking a competition must stay in the frame, and so signs nobody in.
"""

import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from allauth.account.utils import perform_login
from csp.decorators import csp_replace
from django.conf import settings
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from competition.errors import Conflict, Forbidden, Refused
from competition.http.pages import post_data, showing_refusals
from competition.infra import links
from competition.lti.actions import launches, platforms
from competition.lti.actions.protocol import keys, messages, registration
from competition.lti.pages.forms import LinkForm
from competition.lti.reads import columns
from competition.lti.reads.launches import Launch
from competition.models import Role, User

BROWSER_COOKIE = "lti_browser"
# In the session: the launch whose person has left to sign in to an existing account.
CONNECTING = "lti_connecting"
View = Callable[..., HttpResponse]


def framed(request: HttpRequest, template: str, status: int = 200, **context: Any) -> HttpResponse:
    page = render(request, template, context, status=status)
    anywhere = csp_replace({"frame-ancestors": ["*"], "form-action": ["*"]})
    return cast(HttpResponse, xframe_options_exempt(anywhere(lambda request: page))(request))


def for_platforms(view: View) -> View:
    """Make a view callable from another site, and let its refusals show in a frame."""

    @wraps(view)
    def explaining(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except Refused as refusal:
            return framed(request, "lti/notice.html", refusal.status, detail=refusal.detail)

    return login_not_required(csrf_exempt(never_cache(explaining)))


def _in_frame(request: HttpRequest) -> bool:
    return request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame")


@for_platforms
def login(request: HttpRequest) -> HttpResponse:
    asked = (request.POST if request.method == "POST" else request.GET).dict()
    messages.platform_of(asked)
    messages.require_fresh(asked)
    own = registration.addresses(links.base_url(request))
    again = f"{own['login']}?{urlencode(asked)}"
    if _in_frame(request) and asked.get("target_link_uri") != own["pick"]:
        return framed(request, "lti/open.html", url=again)
    if request.method == "POST" and request.headers.get("Sec-Fetch-Site") == "cross-site":
        return redirect(again)  # Only a GET brings the cookie that other open launches need.
    browser = request.COOKIES.get(BROWSER_COOKIE) or secrets.token_urlsafe(24)
    onward = redirect(messages.authorization_url(asked, launch_url=own["launch"], browser=browser))
    onward.set_cookie(
        BROWSER_COOKIE, browser, path="/lti/", secure=settings.HTTPS, httponly=True, samesite="Lax"
    )
    return onward


@for_platforms
def launch(request: HttpRequest) -> HttpResponse:
    if "id_token" not in request.POST:
        said = request.POST.get("error_description") or request.POST.get("error") or "nothing"
        raise Refused(f"The platform sent no launch, and said: {said[:200]}. {messages.TRY_AGAIN}")
    found = launches.accept(
        state=request.POST.get("state", ""), id_token=request.POST["id_token"], now=timezone.now()
    )
    launches.require_admissible(found)
    if not _in_frame(request):
        return redirect("lti_enter", found.nonce)  # A POST from another site has no cookies.
    if found.message.picking:
        return _picker(request, found)
    raise Refused(f"Shakeup needs a tab of its own. {messages.TRY_AGAIN}")


def _picker(request: HttpRequest, found: Launch) -> HttpResponse:
    link = found.link
    if link is None:
        raise Conflict(
            "Link this course first: open Shakeup once, in Canvas from the course's menu, and in "
            "Moodle by saving the activity without content. Then come back here."
        )
    choices, url = [], links.absolute(request, "lti_launch")
    for competition in columns.launched_competitions(link):
        item = next((column.line_item for column in columns.without_points(competition)), None)
        answer = messages.deep_link_response(found, competition, line_item=item, launch_url=url)
        choices.append((competition, item, answer))
    return framed(request, "lti/pick.html", choices=choices, picking=found.message.picking)


@login_not_required
@never_cache
def enter(request: HttpRequest, nonce: str) -> HttpResponse:
    browser = request.COOKIES.get(BROWSER_COOKIE, "")
    found = launches.resume(nonce, browser=browser, now=timezone.now())
    launches.require_admissible(found)
    if "confirm" in request.POST:
        if account := _to_connect(request, found):
            launches.connect_account(found, account)
            del request.session[CONNECTING]
        return redirect(request.path)
    user = found.user
    if user is None:
        return _welcome(request, found)
    if request.user != user:
        return _sign_in(request, found, user)
    launches.finish(found)
    if found.link is None:
        return _link_course(request, found, user)
    seat, competition = launches.admit(found, user)
    if found.message.picking:
        return _picker(request, found)
    if competition is None:
        return redirect("course", seat.course.slug)
    return redirect("overview" if seat.role >= Role.ASSISTANT else "join_public", competition.slug)


def _sign_in(request: HttpRequest, found: Launch, user: User) -> HttpResponse:
    """Sign in through allauth, which asks for a second factor if the account has one."""
    launches.spend_sign_in(found)
    if not user.is_active:
        raise Forbidden("This account is closed.")
    logout(request)
    onward = f"{request.path}?signed-in"
    return perform_login(request, user, redirect_url=onward)  # type: ignore[no-any-return]


def _to_connect(request: HttpRequest, found: Launch) -> User | None:
    """The account that was signed in to for this launch, if any.

    Connecting it needs a confirmation: the sign-in page may have been left open for somebody else.
    """
    asked = request.session.get(CONNECTING) == found.nonce
    return request.user if asked and isinstance(request.user, User) else None


def _welcome(request: HttpRequest, found: Launch) -> HttpResponse:
    if request.method == "POST" and "connect" in request.POST:
        logout(request)  # Whoever is signed in on this computer may be somebody else.
        request.session[CONNECTING] = found.nonce
        return redirect_to_login(request.path)
    if request.method == "POST":
        return _sign_in(request, found, launches.create_account(found))
    if account := _to_connect(request, found):
        return render(request, "lti/connect.html", {"message": found.message, "account": account})
    context = {"message": found.message, "obstacle": launches.why_no_new_account(found)}
    return render(request, "lti/welcome.html", context)


def _link_course(request: HttpRequest, found: Launch, user: User) -> HttpResponse:
    form = LinkForm(launches.linkable_courses(user), **post_data(request))
    if form.is_valid():
        with showing_refusals(form):
            launches.link_course(found, user, **form.cleaned_data)
            return redirect(request.path)
    return render(request, "lti/link.html", {"form": form, "message": found.message})


@login_not_required
@require_safe
def jwks(request: HttpRequest) -> HttpResponse:
    platforms.ensure_key()
    return JsonResponse(keys.public_key_set(now=timezone.now()))


@login_not_required
@require_safe
def canvas(request: HttpRequest) -> HttpResponse:
    return JsonResponse(registration.for_canvas(links.base_url(request)))


@for_platforms
def register(request: HttpRequest) -> HttpResponse:
    platform = platforms.register(
        request.GET.get("key", ""),
        configuration_url=request.GET.get("openid_configuration", ""),
        token=request.GET.get("registration_token", ""),
        base_url=links.base_url(request),
        now=timezone.now(),
    )
    return framed(request, "lti/registered.html", platform=platform)


urlpatterns = [
    path("lti/login/", login, name="lti_login"),
    path("lti/launch/", launch, name="lti_launch"),
    path("lti/enter/<slug:nonce>/", enter, name="lti_enter"),
    path("lti/jwks/", jwks, name="lti_jwks"),
    path("lti/canvas.json", canvas, name="lti_canvas"),
    path("lti/register/", register, name="lti_register"),
]
