FROM python:3.11.13-slim-bookworm AS base

FROM base AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/nightclerk/venv UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
# The dependencies come first, so that a change of source does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM base
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 10001 nightclerk \
    && install -d -o nightclerk -g nightclerk -m 700 /var/lib/nightclerk /var/cache/nightclerk
COPY --from=build /opt/nightclerk/venv /opt/nightclerk/venv
COPY ops/is_polling.py /opt/nightclerk/
ENV PATH=/opt/nightclerk/venv/bin:$PATH \
    NIGHTCLERK_STATE=/var/lib/nightclerk \
    NIGHTCLERK_CACHE=/var/cache/nightclerk
USER 10001
WORKDIR /home/nightclerk
ENTRYPOINT ["nightclerk"]
CMD ["--help"]
