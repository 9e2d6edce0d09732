/* The rule catalogue. The enum, the ids and --explain all expand from this list. An id is never renumbered or
 * reused; spec/rules.md has a paragraph for each, and corpus/ a file that breaks it.
 * Columns: name, id, the status that it gives (OK for a warning), summary, advice. */
#ifndef IRP_FORMAT_RULES_H
#define IRP_FORMAT_RULES_H

/* clang-format off */
#define IRP_RULES(X) \
    X(NOT_A_MODEL, "F001", INVALID, "The file holds a model.", \
      "Empty files, text, web pages and pickles get model names when a download or an export goes wrong.") \
    X(LFS_POINTER, "F002", INVALID, "The file is not a Git LFS pointer.", \
      "Run 'git lfs pull' to replace the pointer with the file that it stands for.") \
    X(CUT_OFF, "F003", INVALID, "The file is as long as its content says.", \
      "A download or a write stopped early. Fetch or write the file again.") \
    X(TEXT_MODE, "F004", INVALID, "The file has not been through a text-mode transfer.", \
      "Transfer it as binary; in Git, mark its extension 'binary' in .gitattributes.") \
    X(FORMAT_KNOWN, "F005", UNSUPPORTED, "The model is in a format that this release reads.", \
      "Export it as ONNX.") \
    X(EXTENSION, "F006", OK, "The file's extension agrees with its content.", \
      "The content decides here, but other tools go by the extension. Rename the file.") \
    X(READABLE, "F007", IO, "The file can be read or written, and holds still meanwhile.", \
      "Nothing is known about the model. Remove the cause that the message names, and try again.") \
    X(MEMORY, "F008", NO_MEMORY, "There is memory enough for the job.", \
      "Nothing is known about the model. Give the process, or the allocator, more memory.") \
    X(USAGE, "F009", MISUSE, "The call's own arguments are right.", \
      "The fault is in the command or the calling program, not in the model.") \
    X(BASELINE_CURRENT, "F010", OK, "A baseline has the hash of each file that it excuses from a full examination.", \
      "Mend the file, or write the baseline again. This only explains a verdict, so --strict leaves it a warning.") \
    X(MAGIC, "C001", INVALID, "The file begins with the magic bytes.", \
      "Either it is no .irp file, or its first bytes are damaged.") \
    X(HEADER_CHECKSUM, "C002", INVALID, "The header matches its checksum.", \
      "The file was damaged after it was written. Fetch it again.") \
    X(VERSION, "C003", UNSUPPORTED, "The format's version is one that this release reads.", \
      "A later release may read it.") \
    X(FILE_SIZE, "C004", INVALID, "The header's sizes are consistent, and nothing follows the file's end.", \
      "Bytes outside the stated length would escape every checksum.") \
    X(TABLES_CHECKSUM, "C005", INVALID, "The tables match their checksum.", \
      "The file was damaged after it was written. Fetch it again.") \
    X(SECTION_BOUNDS, "C006", INVALID, "A section lies wholly inside the tables.", \
      "A reader that trusted it would read outside the file.") \
    X(SECTION_PLACE, "C007", INVALID, "Sections ascend by kind and fill the tables, aligned, without overlap.", \
      "Every byte has one meaning, and a model has one encoding.") \
    X(SECTION_LENGTH, "C008", INVALID, "A section holds a whole number of records, and at least one.", \
      "An empty section is left out.") \
    X(SECTION_KNOWN, "C009", UNSUPPORTED, "Every required section is of a known kind.", \
      "A later release may read it.") \
    X(RESERVED_ZERO, "C010", INVALID, "Padding and reserved fields are zero, and flags have their set values.", \
      "Stray bytes hide data and break byte-for-byte rewriting.") \
    X(RANGES, "C011", INVALID, "Records divide their child tables among them, in order and completely.", \
      "An end that falls or overshoots would send a reader outside a table.") \
    X(BUFFER_PLACE, "C012", INVALID, "Buffers fill their region in order, aligned, with a checksum a piece.", \
      "A reader that trusted it would read outside the file, or leave bytes unverified.") \
    X(WEIGHTS_CHECKSUM, "C013", INVALID, "Each piece of the weights matches its checksum.", \
      "The named tensor was damaged after the file was written. Fetch the file again.") \
    X(LIMIT, "C014", LIMIT, "Ranks, counts, names, nesting and expansion stay within the limits.", \
      "The limits lie far above real models; spec/format.md lists them.") \
    X(ELEMENT_KNOWN, "T001", UNSUPPORTED, "The element type is one that this release knows.", \
      "A later release may read it.") \
    X(ENUM, "T002", INVALID, "Every enumerated field holds a defined value.", \
      "Runtimes index tables with these.") \
    X(DIMENSION, "T003", INVALID, "A dimension is a size, unknown, or a name that exists.", \
      "A negative size turns into a huge one in a runtime's arithmetic.") \
    X(SIZE_OVERFLOW, "T004", INVALID, "Element counts, strides and byte sizes fit in 63 bits.", \
      "A size that wraps round gives a small allocation and a large write.") \
    X(STORED_TYPE, "T005", INVALID, "A tensor with stored data has a fixed shape and a storable type.", \
      "Otherwise its length cannot be checked.") \
    X(DATA_LENGTH, "T006", INVALID, "Stored data is exactly as long as its type and shape require.", \
      "Runtimes read as many elements as the shape says, whatever is there.") \
    X(BUFFER_INDEX, "T007", INVALID, "Buffers exist, suit the tensor's role, and stand in order of first use.", \
      "A constant needs one, a result has none, and no buffer is left unused.") \
    X(STRING_TABLE, "T008", INVALID, "A string constant's ends never fall, and the last ends its buffer.", \
      "A reader that trusted it would read outside the buffer.") \
    X(LAYOUT, "T009", INVALID, "A layout tag suits the tensor, and spare lanes are zero.", \
      "Kernels take each dimension's meaning from the tag.") \
    X(SPARSE, "T010", INVALID, "A sparse constant has one index a value, ascending, inside its shape.", \
      "Densifying it would write outside the tensor.") \
    X(NO_NANS, "T011", OK, "No weight is NaN, if the caller asks for the scan.", \
      "Training diverged, or a conversion overflowed. Infinities are usual in masks and bounds, and pass.") \
    X(NO_INFINITIES, "T012", OK, "Only masks and bounds hold infinities, if the caller asks for the scan.", \
      "A conversion to a narrower type overflowed, or training diverged. Convert again from the wider weights.") \
    X(BLOCK_SCALES, "T013", OK, "The scales of quantized blocks are finite, if the caller asks for the scan.", \
      "The weights held NaN or overflowed before they were quantized, or the file is damaged.") \
    X(NO_ZERO_TAIL, "T014", OK, "No file ends in zeros that begin inside a tensor, if the caller asks for the scan.", \
      "A download or a copy reserved the file's room and stopped early. Fetch the file again.") \
    X(ENTRY, "G001", INVALID, "There is an entry, and each entry fits a graph without captures.", \
      "A file can be well formed and still hold nothing to run.") \
    X(TENSOR_INDEX, "G002", INVALID, "Every tensor index is in range.", \
      "A runtime that trusted it would read outside its tensor table.") \
    X(NO_SOURCE, "G003", INVALID, "Every value that is read has a source.", \
      "It must be an input, a constant, a variable or a node's result.") \
    X(ONE_WRITER, "G004", INVALID, "A result has one writer, which is the producer that it records.", \
      "Runtimes disagree on which of two definitions wins.") \
    X(WRITABLE, "G005", INVALID, "A node writes only results and variables.", \
      "A constant may lie in read-only memory, and an input belongs to the caller.") \
    X(ORDER, "G006", INVALID, "A value is written before it is read, so there is no cycle.", \
      "The node would read memory that nothing has written.") \
    X(CONSUMERS, "G007", INVALID, "A tensor's consumer list is exactly the places where it is read.", \
      "Memory planners free a tensor after its last listed consumer.") \
    X(SIGNATURE, "G008", INVALID, "A graph lists each of its input tensors once, and no others.", \
      "An input that the caller cannot reach is never set.") \
    X(CALL, "G009", INVALID, "A called graph or function exists, and no chain of calls returns to it.", \
      "A runtime that trusted it would recurse without end.") \
    X(BODY_FIT, "G010", INVALID, "A branch, body or function fits its caller in counts and types.", \
      "Arguments and results are passed by position.") \
    X(UNIQUE_NAME, "G011", INVALID, "Names that are looked up are present, unique and properly indexed.", \
      "This covers inputs, initializers, nodes, attributes, functions, entries, symbols and metadata keys.") \
    X(OP_KNOWN, "O001", UNSUPPORTED, "The operator, as the node uses it, is one that this release knows.", \
      "A later release may read it.") \
    X(OP_NAMED, "O002", INVALID, "A node names a real operator.", \
      "Code 0 is no operator, and a custom operator needs a name.") \
    X(ARITY, "O003", INVALID, "A node has as many inputs and outputs as its operator takes.", \
      "Kernels fetch their operands by position.") \
    X(OPERAND_ABSENT, "O004", INVALID, "Only optional operands are absent.", \
      "Kernels use a required operand without looking.") \
    X(ATTRIBUTE, "O005", INVALID, "A node has its operator's attributes, each of the right kind.", \
      "Kernels read an attribute as the kind that they expect.") \
    X(ATTRIBUTE_VALUE, "O006", INVALID, "Each attribute has a length and values that its operator allows.", \
      "A stride of zero divides by zero; a short list is read past its end.") \
    X(OPERAND_TYPE, "O007", INVALID, "Operands have element types that the operator takes, and that agree.", \
      "A kernel that reads bytes as a wider type runs off their end.") \
    X(OPERAND_RANK, "O008", INVALID, "Operands have ranks that the operator takes.", \
      "Kernels index dimensions by position.") \
    X(RESULT_TYPE, "O009", INVALID, "A declared type and shape agree with the computed ones.", \
      "Memory is sized by the declaration and filled by the computation.") \
    X(AXIS, "O010", INVALID, "Axes lie within the rank, without repeats.", \
      "Kernels index dimensions with them.") \
    X(BROADCAST, "O011", INVALID, "Shapes that are broadcast together agree, or are 1, in each dimension.", \
      "The smaller operand would be read past its end.") \
    X(SHAPES_AGREE, "O012", INVALID, "Dimensions that the operator pairs up are equal.", \
      "The smaller operand would be read past its end.") \
    X(ELEMENT_COUNT, "O013", INVALID, "A reshape or a split accounts for exactly the elements that it is given.", \
      "The copy would run past one of the tensors.") \
    X(CHANNELS, "O014", INVALID, "Groups, channels and the filter's shape agree.", \
      "A filter in the wrong order often shows up this way.") \
    X(PARAMETER_LENGTH, "O015", INVALID, "A bias or another per-channel operand has one value a channel.", \
      "Kernels read one for each channel, whatever is there.") \
    X(WINDOW, "O016", INVALID, "A window fits inside the padded input.", \
      "Otherwise the output size is negative.") \
    X(INDEX_RANGE, "O017", INVALID, "Indices and regions lie inside their tensor.", \
      "A constant one is checked when the model is opened, and a computed one when it runs.") \
    X(OPERAND_VALUE, "O018", INVALID, "An operand has a value that its operator allows.", \
      "This covers steps, counts and integer divisors: constants when opening, and the rest when running.") \
    X(BRANCH_FAILS, "O019", OK, "Both branches of an If suit the bound shapes.", \
      "The branch is left deferred, and a run that takes it will stop with this fault.") \
    X(SIZES_EXIST, "O020", INVALID, "Some sizes of the open dimensions, other than 0, suit every node.", \
      "The nodes that are named ask for different sizes, so the model cannot run at any.") \
    X(SIZE_TRACED, "O021", INVALID, "No shape or constant fixes a dimension that is declared open.", \
      "Tracing keeps the sample's size wherever the source reads it as a number. Export again, or bind the dimension.") \
    X(SAMPLE_RUNS, "O022", OK, "A model that is not proved for all sizes holds at one of a few samples.", \
      "Bind the sizes that it is meant for, to see whether it holds there.") \
    X(SCALE, "Q001", INVALID, "A scale is finite, and not zero where it divides.", \
      "Quantizing with it gives NaN, whose conversion to an integer is undefined.") \
    X(SCALE_TINY, "Q002", OK, "A weight's scale is neither zero nor subnormal.", \
      "Quantizers give these to channels that are all zero; some runtimes refuse them.") \
    X(QUANT_FIT, "Q003", INVALID, "Scales and zero points match the axis, or the blocks, that they cover.", \
      "Kernels read one for each channel or block, whatever is there.") \
    X(ZERO_POINT, "Q004", INVALID, "Only integers are quantized, and a zero point fits the stored type.", \
      "Kernels keep the zero point in that type.") \
    X(QUANT_MISSING, "Q005", INVALID, "The integer tensors of a quantized node all have parameters.", \
      "Without a scale their values mean nothing.") \
    X(BIAS_SCALE, "Q006", OK, "A bias's scale is the input's times the weight's, and rescaling is in range.", \
      "Integer kernels assume it, and give wrong numbers otherwise.") \
    X(KERNEL_SCALE, "Q007", INVALID, "Scales and zero points are those that the source's integer kernels assume.", \
      "A kernel that copies bytes, or has a fixed output range, refuses others or gives wrong numbers.") \
    X(WIRE, "X001", INVALID, "The protobuf or FlatBuffers encoding is well formed.", \
      "The file is damaged; a text-mode transfer is one cause.") \
    X(MESSAGE_SIZE, "X002", INVALID, "A protobuf message is smaller than 2 GiB.", \
      "Protobuf libraries refuse it. Save the weights as external data.") \
    X(OPSET, "X003", INVALID, "The model states its IR version, and one version for each domain that it uses.", \
      "An operator's meaning depends on them.") \
    X(FIELD, "X004", INVALID, "Required fields are present, and a tensor has one data source that suits it.", \
      "Runtimes disagree on what to make of it.") \
    X(EXTERNAL_DATA, "X005", INVALID, "External data is in a regular file that holds the stated range.", \
      "Copy the side file along with the model, whole and under its own name.") \
    X(EXTERNAL_PATH, "X006", INVALID, "An external data path stays inside the model's folder.", \
      "Otherwise loading the model reads whatever file its author chose.") \
    X(UNSORTED, "X007", OK, "Nodes are listed in execution order.", \
      "They are sorted on import. onnx.checker refuses such a file.") \
    X(NAME_REUSED, "X008", OK, "A subgraph does not shadow an outer name.", \
      "The nearest definition is used. Some runtimes refuse such a file.") \
    X(LOOSE_SHAPE, "X009", OK, "The model's inputs and outputs declare shapes, without -1 for a dimension.", \
      "Both are read as unknown. Give the dimension a name instead.") \
    X(STALE_SHAPE, "X010", OK, "The shape hint of an inner value agrees with the computed shape.", \
      "Runtimes recompute it, and so does the import. Remove the hints, or infer them again.") \
    X(NO_SUCH_FUNCTION, "X011", OK, "A node in a domain of local functions names one of them.", \
      "It is carried as an unchecked operator. If it was meant as a call, the function is missing.") \
    X(EXPORTABLE, "X012", UNSUPPORTED, "ONNX can express all that an exported model does.", \
      "The model is valid, and nothing was written. docs/onnx.md lists what is refused.") \
    X(NO_ABORT, "X013", INVALID, "No runtime of the file's format aborts on a node, or corrupts memory.", \
      "It is a warning if another runtime runs the node. Name yours with --target, or change the model.") \
    X(RANGES_APART, "X014", INVALID, "Two ranges of a side file are the same, or share no byte.", \
      "An offset is wrong, so one tensor would be read from another's bytes. Export the model again.") \
    X(SIDE_FILE_USED, "X015", OK, "A model uses most of each side file that no other model shares.", \
      "The file belongs to another export, or a second export was appended to it. Delete it, and export again.") \
    X(FEATURE_KNOWN, "L001", UNSUPPORTED, "Weights are stored and quantized in ways that this release reads.", \
      "Nothing is known about that tensor. Export the model without compression or custom quantization.") \
    X(MEMORY_PLAN, "L002", INVALID, "An offline memory plan has an offset for every tensor, and keeps live ones apart.", \
      "TFLite Micro takes the offsets as they are. Plan the model again after changing it.") \
    X(PLAN_PLACES, "A001", INVALID, "A memory plan gives each tensor that needs one an aligned place inside the arena.", \
      "A runtime would reach outside its arena. Plan the model again, with irpack convert --plan.") \
    X(PLAN_APART, "A002", INVALID, "Tensors that are live together share no byte of a memory plan's arena.", \
      "One would overwrite the other. Plan the model again after changing it, with irpack convert --plan.") \
    X(PLANNED, "A003", UNSUPPORTED, "Where a memory plan is asked for, the model has one, or its sizes are all fixed.", \
      "irpack convert --plan writes one. A size that depends on data, or a string's, cannot be planned.") \
    X(TENGINE_FRAMING, "K001", INVALID, "Tengine's records lie in the file, aligned, with the right sizes and ids.", \
      "The file is damaged. Tengine trusts these fields, and would read outside it.") \
    X(PACKER_LOST_OPERANDS, "K002", INVALID, "A packed Tengine node has its lists of operands.", \
      "Tengine's packer drops every list of two, and the order is gone. Use the .tmfile that was packed.") \
    X(PACKER_JUNK_CONSUMERS, "K003", INVALID, "A packed Tengine tensor has all of its consumers.", \
      "Tengine's packer writes four, and leaves junk for the rest. Use the .tmfile that was packed.") \
    X(PACKER_LOST_ARRAYS, "K004", INVALID, "A packed Tengine node has the arrays of its parameters.", \
      "Tengine's packer writes their addresses instead. Use the .tmfile that was packed.") \
    X(PACKER_LOST_DIMENSIONS, "K005", INVALID, "A packed Tengine tensor has all of its dimensions.", \
      "Tengine's packer has room for four. Use the .tmfile that was packed.") \
    X(WEIGHTS_HEADER, "W001", INVALID, "The header of a safetensors or GGUF file, and an index of shards, are well formed.", \
      "The format's own reader refuses the file. Fetch or write it again.") \
    X(WEIGHTS_PLACE, "W002", INVALID, "The tensors of a safetensors or GGUF file fill its data, without gap or overlap.", \
      "A tensor would be read from another's bytes, or the file holds bytes that nothing accounts for.") \
    X(PARTS_AGREE, "W003", INVALID, "The files of a sharded or split model agree with its index, and with each other.", \
      "They may come from different versions of the model. Fetch all of them again, under their own names.") \
    X(METADATA_FITS, "W004", INVALID, "The vocabulary, blocks and heads in GGUF metadata fit the tensors.", \
      "llama.cpp refuses the model, or aborts. Convert it again, with the tokenizer and the config of its weights.") \
    X(JSON_SYNTAX, "J001", INVALID, "The JSON form is well-formed JSON, without repeated keys.", \
      "The message gives the line and the column.") \
    X(JSON_FORM, "J002", INVALID, "The JSON form has the members that it needs, and no others.", \
      "The message gives the member's path; docs/json.md describes the form.") \
    X(BINDING, "R001", MISUSE, "A binding names a dimension or an input of the model, and fits it.", \
      "irpack info lists the inputs and the names of their dimensions.") \
    X(RUN_INPUT, "R002", MISUSE, "A run is given each input, with the type and shape that the model declares.", \
      "irpack info lists the inputs.") \
    X(RUNNABLE, "R003", UNSUPPORTED, "The executor has a kernel for each node, and can hold each value.", \
      "It runs no unchecked node, and holds no complex number, resource or stripped constant.") \
    X(BUDGET, "R004", LIMIT, "A run stays within its budgets of memory and steps.", \
      "A small file can ask for a huge tensor or an endless loop. Raise the budget if the model is trusted.") \
    X(ARRAY_FILE, "R005", MISUSE, "An input or output is one whole .npy array or JSON container, of a type that models have.", \
      "The fault is not in the model. Write each input with numpy.save, as numbers, str or bytes.") \
    X(COMPARABLE, "R006", MISUSE, "Compared models have inputs and outputs that pair, and inputs that can be made.", \
      "The fault is in neither model. Bind open dimensions, or give the inputs as .npy files.") \
    X(GENERATABLE, "R007", UNSUPPORTED, "The C generator supports each operator and type, and every shape is static.", \
      "The model may still be valid and run; docs/codegen.md lists what becomes C.") \
    X(ALL_PROVED, "P001", INVALID, "Every node is proved, unless the caller allows deferred ones.", \
      "Give the inputs fixed shapes, or pass IRP_ALLOW_DEFERRED.") \
    X(ALL_CHECKED, "P002", INVALID, "Every node has a rule, unless the caller allows unchecked ones.", \
      "Only its wiring could be checked. --strict needs --trust-ops for it, and irp_open IRP_ALLOW_UNCHECKED.") \
    X(ALL_PRESENT, "P003", INVALID, "Every constant has its data, unless the caller allows stripped ones.", \
      "Such a model cannot be run. With IRP_ALLOW_STRIPPED this is a warning.") \
    X(OP_ALLOWED, "P004", INVALID, "Every operator is on the caller's list, if there is one.", \
      "The model may be sound, but its target lacks a kernel. Export it without that operator, or extend the list.") \
    X(MEMORY_FITS, "P005", INVALID, "Weights and peak activations fit the caller's limits, if there are any.", \
      "A small file can ask for a huge tensor. The finding names the node at which most is live.") \
    X(MEMORY_KNOWN, "P006", UNSUPPORTED, "Under a memory limit, every tensor has a known size.", \
      "Bind open dimensions with --dim or --shape. A size that depends on data, or a string's, cannot be bound.") \
    X(ALL_TRUSTED, "P007", UNSUPPORTED, "At the gate, every node has a rule, or the user trusts its operator.", \
      "Only its wiring could be checked. To accept that, name the operator in --trust-ops, or in the config's trust-ops.") \
    X(ALL_READ, "P008", UNSUPPORTED, "Every constant whose values a rule restricts was read, when a file is loaded.", \
      "Its data is stripped, or too costly to work out. Fold the model's constants, or accept it with --ignore P008.") \
    X(POLICY_APPLIED, "P009", UNSUPPORTED, "At the gate, the policy is applied even to a file whose errors are known.", \
      "A known error keeps the model from loading. Mend it, or write the baseline again under this policy.") \
    X(RANGE_HOLDS, "P010", INVALID, "The model holds at every size in a range that is given.", \
      "The finding gives a size that fails. Narrow the range, or export the model for all of it.") \
    X(RANGE_PROVED, "P011", UNSUPPORTED, "A range that is given can be proved or refuted.", \
      "No size was seen to fail, but not all were shown to hold. Bind single sizes instead.") \
    X(TARGET_RUNS, "P012", INVALID, "The target runtime, if there is one, reads the file and runs every node.", \
      "The model may be sound for another runtime. Export it with operators, versions and types that this one has.")
/* clang-format on */

#define IRP_RULE_ENUMERATOR(name, id, status, summary, advice) IRP_RULE_##name,
typedef enum {
    IRP_RULES(IRP_RULE_ENUMERATOR) IRP_RULE_COUNT
} irp_rule; /* internal; the id is what is stable */
#undef IRP_RULE_ENUMERATOR

#endif
