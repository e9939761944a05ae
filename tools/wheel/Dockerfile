# The image in which cibuildwheel builds: Debian 12, with Pythons where it looks for them. Debian
# packages every library that envrack needs, with its notice and its source. tools/wheel/prepare
# installs those.
#   docker build --tag envrack-wheel-builder tools/wheel
FROM python:3.14-slim-bookworm
COPY --from=python:3.11-slim-bookworm /usr/local /opt/python/cp311-cp311
COPY --from=python:3.12-slim-bookworm /usr/local /opt/python/cp312-cp312
COPY --from=python:3.13-slim-bookworm /usr/local /opt/python/cp313-cp313
COPY --from=python:3.14-slim-bookworm /usr/local /opt/python/cp314-cp314

# Each pip script still names its old place. cibuildwheel runs small scripts of its own with the
# interpreter in cp39-cp39, for which any version will do.
RUN for folder in /opt/python/*; do \
      "$folder/bin/python" -m pip install --no-cache-dir --force-reinstall pip || exit; \
    done \
    && ln -s cp311-cp311 /opt/python/cp39-cp39
