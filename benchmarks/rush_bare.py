"""What the rush is compared with: a Django view that reads an upload and does nothing else."""

import logging
import sys

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import re_path


def upload(request):
    return JsonResponse({"id": len(request.FILES["file"].read())}, status=202)


urlpatterns = [re_path("", upload)]

if __name__ == "__main__":
    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["localhost"])
    logging.disable(logging.WARNING)
    waitress.serve(get_wsgi_application(), listen=f"127.0.0.1:{sys.argv[1]}", recv_bytes=2**18)
