# A worker for Dataflow. `make image` builds it with the Python and Beam versions of the project's environment.
ARG PYTHON_VERSION=3.11
ARG BEAM_VERSION=2.78.0

FROM apache/beam_python${PYTHON_VERSION}_sdk:${BEAM_VERSION} AS beam

FROM python:${PYTHON_VERSION}-slim
ARG BEAM_VERSION
COPY --from=beam /opt/apache/beam /opt/apache/beam

# PyTorch from PyPI brings its CUDA libraries. Dataflow mounts the driver here.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# Without this, the launcher makes a virtual environment of its own for each worker process.
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[dataflow]' "apache-beam==${BEAM_VERSION}" \
    && pip check \
    && rm -rf /src

ENTRYPOINT ["/opt/apache/beam/boot"]
