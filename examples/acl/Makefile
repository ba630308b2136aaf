# Builds build/runner from Debian's arm64 packages of Arm Compute Library 20.08, which are unpacked
# under build/ and never installed. Needs g++-aarch64-linux-gnu, and qemu-user to run.
CROSS_CXX ?= aarch64-linux-gnu-g++
SDK := build/sdk
INCLUDE := $(SDK)/usr/include/aarch64-linux-gnu
LIB := $(SDK)/usr/lib/aarch64-linux-gnu
OBJECTS := $(patsubst %.cpp,build/%.o,$(wildcard *.cpp))
# Apt keeps its arm64 lists here, so it needs no root and the system's architectures stay as they are.
APT = apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User=root \
	-oDir::State::Lists="$$PWD/lists" -oDir::Cache="$$PWD"

.DELETE_ON_ERROR:

build/runner: $(OBJECTS)
	$(CROSS_CXX) -static -s -o $@ $^ -L$(LIB) -larm_compute-static -larm_compute_core-static -pthread

build/%.o: %.cpp layer.h ../c/qvalidate.h $(SDK)/unpacked
	$(CROSS_CXX) -std=c++17 -O1 -Wall -Wextra -I../c -isystem $(INCLUDE) -c -o $@ $<

$(SDK)/unpacked:
	@command -v $(CROSS_CXX) >/dev/null || \
		{ echo "First: apt-get install g++-aarch64-linux-gnu qemu-user"; exit 1; }
	mkdir -p build/apt/lists/partial
	cd build/apt && $(APT) update && $(APT) download libarm-compute-dev libarm-compute20
	for package in build/apt/*_20.08*.deb; do dpkg -x $$package $(SDK) || exit; done
	rm -r build/apt
	touch $@
