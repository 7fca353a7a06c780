# limma's diffSplice on a simulated table: Rscript limma_splice.R OUT.tsv TABLE.tsv...
suppressMessages(library(limma))
arguments <- commandArgs(trailingOnly = TRUE)
calls <- lapply(arguments[-1], function(path) {
  table <- read.delim(path, colClasses = c(partner = "character"))
  table <- table[table$partner == "", ]
  values <- as.matrix(table[grep("^(tumour|normal)", names(table))])
  fit <- lmFit(values, cbind(1, tumour = startsWith(colnames(values), "tumour")))
  spliced <- diffSplice(fit, geneid = table$gene, exonid = table$probe, verbose = FALSE)
  top <- topSplice(spliced, coef = 2, test = "t", number = Inf)
  data.frame(path, probe = top$ExonID, q_value = top$FDR)
})
write.table(do.call(rbind, calls), arguments[1], sep = "\t", quote = FALSE, row.names = FALSE)
