# Times R's peers on one job. Arguments: data file, task, form, rows, each set's width.
args <- commandArgs(trailingOnly = TRUE)
task <- args[2]
form <- args[3]
rows <- as.integer(args[4])

best_of <- function(peer, run) {
  best <- Inf
  began <- Sys.time()
  runs <- 0
  repeat {
    start <- Sys.time()
    answer <- run()
    best <- min(best, as.numeric(Sys.time() - start, units = "secs"))
    runs <- runs + 1
    spent <- as.numeric(Sys.time() - began, units = "secs")
    if (spent > 10 || (runs >= 3 && spent > 2)) break
  }
  cat(sprintf('{"peer": "%s", "seconds": %.9f, "answer": [%s]}\n', peer, best, toString(sprintf("%.15g", answer))))
}

if (task %in% c("classical", "sparse")) {
  source <- file(args[1], "rb")
  read_set <- function(width) matrix(readBin(source, "double", rows * width), rows, width, byrow = form != "column_major")
  x <- read_set(as.integer(args[5]))
  y <- read_set(as.integer(args[6]))
  close(source)
  if (task == "classical") {
    best_of("R cancor", function() cancor(x, y)$cor)
  } else if (requireNamespace("PMA", quietly = TRUE)) {
    # PMA stops after 15 iterations, before its later pairs settle, so the first is compared.
    best_of("R PMA", function() {
      PMA::CCA(x, y, typex = "standard", typez = "standard", penaltyx = 0.3, penaltyz = 0.3, K = 3, trace = FALSE)$cors[1]
    })
  } else {
    message("R's PMA is not installed, so it is not among the peers.")
  }
}
