package eet

import _ "github.com/perfkit/perfkit/input/xlsx" // the tests read matrices from workbooks
