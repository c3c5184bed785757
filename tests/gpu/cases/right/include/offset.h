constexpr int offset() { return FROM_OPTION + FROM_PRELUDE; }
