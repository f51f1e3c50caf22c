#pragma once

#define STACKCTL_VERSION "0.1.0"
