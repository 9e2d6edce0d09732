# The default image has Ubuntu 20.04, whose xxHash is older than 0.8, where XXH3 became stable.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends libjansson-dev libxxhash-dev ninja-build pkg-config zip
COPY . $SRC/irpack
WORKDIR $SRC/irpack
COPY .clusterfuzzlite/build.sh $SRC/
