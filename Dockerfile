FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/shakeup
COPY . /source
RUN /opt/shakeup/bin/pip install --no-cache-dir "/source[postgres,s3]"

FROM python:3.11-slim-bookworm
# Both are for programs: their sandbox, and the OpenMP library that LightGBM does not bring.
RUN apt-get update && apt-get install --yes --no-install-recommends bubblewrap libgomp1 \
    && rm -r /var/lib/apt/lists
COPY --from=build /opt/shakeup /opt/shakeup
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home shakeup \
    && install -d -o shakeup -g shakeup -m 700 /data /data/files /data/inbox /data/vault \
        /data/environments /backups
ENV PATH=/opt/shakeup/bin:$PATH PYTHONUNBUFFERED=1 SHAKEUP_DATA_DIR=/data
USER shakeup
WORKDIR /data
EXPOSE 8000
CMD ["shakeup-server", "serve", "--host", "0.0.0.0"]
