package perfkit

import _ "github.com/perfkit/perfkit/eet/parquet" // so that matrices in Parquet open too
