FROM python:3.14-slim-trixie AS build

# A build of PyTorch: cpu, or one for CUDA such as cu132.
ARG TORCH_VARIANT=cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/linkcast/bin:$PATH
WORKDIR /source

# PyTorch is most of the image, so it has a layer that a change to the code does not rebuild.
COPY constraints.txt scripts/install_torch.sh ./
RUN python -m venv /opt/linkcast && sh install_torch.sh python "$TORCH_VARIANT"

COPY pyproject.toml README.md LICENSE ./
COPY models models
COPY app app
RUN pip install --constraint constraints.txt .


FROM python:3.14-slim-trixie

RUN useradd --uid 10001 --user-group --home-dir /var/lib/linkcast --no-create-home linkcast \
    && install --directory --owner linkcast --group linkcast /var/lib/linkcast /var/cache/linkcast
COPY --from=build /opt/linkcast /opt/linkcast

# The install is read-only to this user. Only the home, the compiled kernels and /tmp are written.
ENV PATH=/opt/linkcast/bin:$PATH \
    LINKCAST_HOME=/var/lib/linkcast \
    NUMBA_CACHE_DIR=/var/cache/linkcast \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /var/lib/linkcast
VOLUME ["/var/lib/linkcast", "/var/cache/linkcast"]
EXPOSE 8000

# The first start compiles the kernels.
HEALTHCHECK --interval=15s --timeout=5s --start-period=180s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["linkcast"]
CMD ["serve", "--host", "0.0.0.0"]
