# The page that stands in for the kernel's vDSO under a dated or a logical clock.
# `go test ./internal/tracer -update` assembles it into page.bin.
# page_linux_amd64.go knows the offsets that .org fixes.
	.intel_syntax noprefix
	.text

	.equ SYS_clock_gettime, 228
	.equ SYS_newfstatat, 262
	.equ CLOCK_MONOTONIC, 1
	.equ CLOCK_TAI, 11
	.equ WALL_CLOCKS, 1 << 0 | 1 << 5 | 1 << 8 | 1 << 11	# REALTIME, its COARSE and ALARM forms, and TAI
	.equ BILLION, 1000000000
	.equ READ_COST, 1000		# nanoseconds that a read adds to the logical clock
	.equ BOOT_AGE, 1000 * BILLION	# the logical time since boot, at the start
	.equ PASS, 0x72657072		# as a sixth argument, it takes a stat past the filter
	.equ ST_ATIME, 72
	.equ ST_MTIME, 88
	.equ ST_CTIME, 104

# The least ELF image that glibc, musl and Go all accept.
base:	.byte 0x7f, 'E', 'L', 'F', 2, 1, 1, 0
	.quad 0
	.short 3, 62			# a shared object for x86-64
	.long 1
	.quad 0, segments - base, 0
	.long 0
	.short 64, 56, 2, 64, 0, 0
segments:
	.long 1, 5			# PT_LOAD, to read and run
	.quad 0, 0, 0, end - base, end - base, 4096
	.long 2, 4			# PT_DYNAMIC
	.quad dynamic - base, dynamic - base, dynamic - base, hash - dynamic, hash - dynamic, 8
dynamic:
	.quad 4, hash - base		# DT_HASH
	.quad 5, strings - base		# DT_STRTAB
	.quad 6, symbols - base		# DT_SYMTAB
	.quad 10, strings_end - strings	# DT_STRSZ
	.quad 11, 24			# DT_SYMENT
	.quad 14, soname - strings	# DT_SONAME
	.quad 0x6ffffff0, versions - base	# DT_VERSYM
	.quad 0x6ffffffc, definitions - base	# DT_VERDEF
	.quad 0x6ffffffd, 2		# DT_VERDEFNUM
	.quad 0, 0
hash:	.long 1, 4			# one bucket, whose chain has every symbol
	.long 1
	.long 0, 2, 3, 0
versions:
	.short 0, 2, 2, 2
definitions:
	.short 1, 1, 1, 1		# the image itself
	.long 0x0deebfa1, 20, 28, soname - strings, 0
	.short 1, 0, 2, 1
	.long 0x03ae75f6, 20, 0, version - strings, 0	# it starts with the ELF hash of the name
	.balign 8

	.macro symbol function
	.long \function\()_name - strings
	.byte 0x12, 0			# a global function
	.short 1
	.quad \function - base, 0
	.endm
symbols:
	.fill 24
	symbol clock_gettime
	symbol gettimeofday
	symbol time
strings:
	.byte 0
soname:			.asciz "linux-vdso.so.1"
version:		.asciz "LINUX_2.6"
clock_gettime_name:	.asciz "__vdso_clock_gettime"
gettimeofday_name:	.asciz "__vdso_gettimeofday"
time_name:		.asciz "__vdso_time"
strings_end:

# The tracer fills these in.
	.org 0x300
kernel_clock:	.quad 0		# the kernel's clock_gettime, or 0 under a logical clock
epoch:		.quad 0		# what turns the monotonic or the logical clock into the date
run_start:	.quad 0		# the real date of the start; older files need no tracer
	.equ elapsed, base + 0x10000	# the logical clock, in a page that all processes share
	.equ timers_armed, elapsed + 8	# set while the tracer must see each read, to move the clock for a timer

# The fast way through stat, lstat, fstat and newfstatat. eax has the call's number,
# and rcx the address of the caller's syscall instruction. For a file that has not changed
# in this run, it makes all three times the time of modification. For any other, it goes
# back to that instruction, which stops for the tracer.
	.org 0x340
stat:	lea rsp, [rsp - 128]		# the caller's red zone
	push rcx
	push rax
	push r9
	mov r9d, PASS
	syscall
	pop r9
	test rax, rax
	jnz 1f
	mov r11, rsi
	cmp dword ptr [rsp], SYS_newfstatat
	cmove r11, rdx
	imul rcx, [r11 + ST_CTIME], BILLION
	add rcx, [r11 + ST_CTIME + 8]
	cmp rcx, [rip + run_start]
	jge 2f
	.irp half, 0, 8
	mov rcx, [r11 + ST_MTIME + \half]
	mov [r11 + ST_ATIME + \half], rcx
	mov [r11 + ST_CTIME + \half], rcx
	.endr
1:	mov [rsp], rax
	add qword ptr [rsp + 8], 2
2:	pop rax
	pop rcx
	lea rsp, [rsp + 128]
	jmp rcx

# tick reads the logical clock into rax. It keeps rdi and rsi.
tick:	cmp qword ptr [rip + timers_armed], 0
	jne 1f
	mov eax, READ_COST
	lock xadd [rip + elapsed], rax
	add rax, READ_COST
	ret
1:	push rdi
	push rsi
	sub rsp, 16
	mov edi, CLOCK_MONOTONIC
	mov rsi, rsp
	mov eax, SYS_clock_gettime
	syscall
	add rsp, 16
	pop rsi
	pop rdi
	mov rax, [rip + elapsed]
	ret

# date gives the seconds since 1970 in rax and the nanoseconds in rdx. It keeps rdi and rsi.
date:	cmp qword ptr [rip + kernel_clock], 0
	jne 1f
	call tick
	jmp 2f
1:	push rbp
	mov rbp, rsp
	push rdi
	push rsi
	sub rsp, 16
	and rsp, -16
	mov edi, CLOCK_MONOTONIC
	mov rsi, rsp
	call [rip + kernel_clock]
	imul rax, [rsp], BILLION
	add rax, [rsp + 8]
	mov rdi, [rbp - 8]
	mov rsi, [rbp - 16]
	leave
2:	add rax, [rip + epoch]
split:	xor edx, edx
	mov ecx, BILLION
	div rcx
	ret

clock_gettime:
	cmp edi, CLOCK_TAI
	ja 3f				# a clock of another process or a device
	mov eax, WALL_CLOCKS
	bt eax, edi
	jnc 1f
	call date
	jmp 2f
1:	mov rax, [rip + kernel_clock]
	test rax, rax
	jz 1f
	jmp rax
1:	call tick
	movabs rcx, BOOT_AGE
	add rax, rcx
	call split
2:	mov [rsi], rax
	mov [rsi + 8], rdx
	xor eax, eax
	ret
3:	mov eax, SYS_clock_gettime
	syscall
	ret

gettimeofday:
	test rdi, rdi
	jz 1f
	call date
	mov [rdi], rax
	mov eax, edx
	xor edx, edx
	mov ecx, 1000
	div ecx
	mov [rdi + 8], rax
1:	test rsi, rsi
	jz 2f
	mov qword ptr [rsi], 0		# no time zone
2:	xor eax, eax
	ret

time:	call date
	test rdi, rdi
	jz 1f
	mov [rdi], rax
1:	ret
end:
