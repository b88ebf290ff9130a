/* Everything that a file of tests needs. */
#pragma once

#include "buffer.h"
#include "cases.h"
#include "check.h"
#include "gate.h"
#include "machine.h"
#include "scope.h"
#include "worker.h"
