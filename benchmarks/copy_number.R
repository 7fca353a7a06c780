# DNAcopy as its vignette runs it. Arguments: a table (id, chromosome, position, samples), the
# output, and "none" or "sdundo". It writes its seconds of CPU time, segmenting alone, beside that.
suppressMessages(library(DNAcopy))
arguments <- commandArgs(TRUE)
table <- read.delim(arguments[1], check.names = FALSE)
set.seed(1)
seconds <- system.time({
  ratios <- suppressWarnings(CNA(
    as.matrix(table[-(1:3)]), table[[2]], table[[3]],
    data.type = "logratio", sampleid = names(table)[-(1:3)]
  ))
  found <- segment(smooth.CNA(ratios), undo.splits = arguments[3], verbose = 0)$output
})
names(found) <- c("sample", "chromosome", "start", "end", "probes", "log2_ratio")
write.table(found, arguments[2], sep = "\t", quote = FALSE, row.names = FALSE)
cat(seconds[["user.self"]], file = paste0(arguments[2], ".seconds"))
