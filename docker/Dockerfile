# One image for the server and the workers. Build it from the repository's root.
FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/klauza/bin:$PATH
RUN python -m venv /opt/klauza
WORKDIR /source

# The index of PyTorch's CPU builds saves several gigabytes.
ARG TORCH_INDEX=""
COPY requirements.txt .
RUN if [ -n "$TORCH_INDEX" ]; then pip install --index-url "$TORCH_INDEX" "$(grep '^torch==' requirements.txt)"; fi
RUN pip install --requirement requirements.txt
COPY . .
RUN pip install --no-deps .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/klauza /opt/klauza
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home klauza && install -d -o klauza -g klauza -m 700 /data
ENV PATH=/opt/klauza/bin:$PATH PYTHONUNBUFFERED=1 KLAUZA_HOME=/data HF_HOME=/data/encoders
USER klauza
WORKDIR /home/klauza
EXPOSE 8000
CMD ["klauza", "serve", "--host=0.0.0.0", "--no-browser"]
